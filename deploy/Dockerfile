# Build from the repository's root: docker build -f deploy/Dockerfile -t crowdstream .
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY stream stream
COPY workers workers
RUN python -m venv /opt/crowdstream \
    && /opt/crowdstream/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
RUN useradd --uid 10001 --user-group --create-home --home-dir /var/lib/crowdstream crowdstream
COPY --from=build /opt/crowdstream /opt/crowdstream
ENV PATH=/opt/crowdstream/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    CROWDSTREAM_HTTP=0.0.0.0:6066
USER 10001:10001
WORKDIR /var/lib/crowdstream
EXPOSE 6066
CMD ["crowdstream", "serve"]
