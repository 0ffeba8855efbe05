"""The engine: events in, changes out. `project.Project` is where to start reading."""
