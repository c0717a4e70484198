#!/bin/sh
# Runs oraclust. A server that has neither a certificate nor a proxy gets a self-signed one.
set -eu

tls_is_configured() {
  [ -n "${ORACLUST_TLS_CERT:-}${ORACLUST_TLS_KEY:-}" ] && return
  echo "${ORACLUST_TLS_PROXY:-}" | grep -Eiqx '1|t|true|y|yes|on' && return
  shift
  config=oraclust.toml
  for argument; do config=${argument#--config=}; done  # serve has no other option
  grep -Eqs '^\s*(tls_cert\s*=|tls_proxy\s*=\s*true)' -- "$config"
}

if [ "${1:-}" = serve ] && ! tls_is_configured "$@"; then
  export ORACLUST_TLS_CERT=/data/server.pem ORACLUST_TLS_KEY=/data/server.key
  if [ ! -s "$ORACLUST_TLS_CERT" ]; then
    openssl ecparam -genkey -name prime256v1 -noout -out "$ORACLUST_TLS_KEY"
    openssl req -x509 -days 3650 -subj /CN=oraclust \
      -addext subjectAltName=DNS:localhost,DNS:oraclust,IP:127.0.0.1,IP:::1 \
      -addext basicConstraints=critical,CA:FALSE \
      -key "$ORACLUST_TLS_KEY" -out "$ORACLUST_TLS_CERT"
  fi
fi
exec oraclust "$@"
