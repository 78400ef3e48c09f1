# From the top of the checkout: docker build -f deploy/docker/Dockerfile -t gcmeter:0.1.0 .
FROM debian:12 AS build
WORKDIR /src
COPY scripts scripts
RUN bash -c 'source scripts/lib/setup.sh && ensure_packages build package'
COPY . .
RUN scripts/package

FROM debian:12-slim
RUN --mount=from=build,source=/src/build/package,target=/packages \
    apt-get update && \
    apt-get install -y --no-install-recommends /packages/gcmeter_*.deb && \
    rm -rf /var/lib/apt/lists/*
# Enough for a sidecar that runs as the application's user. Watching a whole host takes user 0 and two capabilities.
USER 65534:65534
EXPOSE 19637
ENTRYPOINT ["gcmeter"]
# In a container, loopback is out of reach of a published port.
CMD ["serve", "--web.listen-address=0.0.0.0:19637"]
