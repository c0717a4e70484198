# Any Debian image with Python 3.11 or later, pip and openssl.
ARG BASE=python:3.12-slim

FROM ${BASE} AS build
WORKDIR /src
COPY . .
# The lock file also pins the development tools. As constraints, it adds none of them.
RUN python -m venv --without-pip /opt/oraclust \
 && python -m pip --python /opt/oraclust/bin/python install --no-cache-dir \
      --constraint requirements.lock ".[postgres]"

FROM ${BASE}
RUN useradd --uid 10001 --user-group --home-dir /data --shell /usr/sbin/nologin oraclust \
 && install --directory --owner oraclust --group oraclust --mode 700 /data
COPY --from=build /opt/oraclust /opt/oraclust
COPY --chmod=755 deploy/entrypoint.sh /usr/local/bin/entrypoint.sh
COPY --chown=10001:10001 deploy/config /etc/oraclust

ENV PATH=/opt/oraclust/bin:$PATH \
    ORACLUST_LISTEN=0.0.0.0:50051 \
    ORACLUST_HEALTH_LISTEN=127.0.0.1:50052 \
    ORACLUST_LEDGER=sqlite:////data/oraclust.db
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 50051
HEALTHCHECK --interval=10s --timeout=10s --start-period=60s \
  CMD ["oraclust", "health", "127.0.0.1:50052"]
ENTRYPOINT ["entrypoint.sh"]
CMD ["serve", "--config", "/etc/oraclust/oraclust.toml"]
