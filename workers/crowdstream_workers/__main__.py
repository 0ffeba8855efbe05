from crowdstream_workers.cli import main

raise SystemExit(main())
