ARG BASE_IMAGE
FROM ${BASE_IMAGE}
# Fails the build, rather than the first start, if the base image lacks bash or has an older Node.
ARG MIN_NODE_VERSION
RUN found=$(node -p process.versions.node) && bash --version >/dev/null && install -d -o 1000 -g 1000 /data && \
  { printf '%s\n' "$MIN_NODE_VERSION" "$found" | sort -VC || { echo "The base image must have Node $MIN_NODE_VERSION or later; found $found"; exit 1; }; }
# The context's modes follow the user's umask, so only the owner can be relied on to read it.
COPY --chown=1000:1000 . /app
WORKDIR /app
# Empty for an app without DuckDB.
ARG DUCKDB_VERSION
RUN binding=@duckdb/node-bindings-linux-$(node -p process.arch) && \
  if [ -n "$DUCKDB_VERSION" ] && [ ! -d "node_modules/$binding" ]; then \
    npm install --prefix /app --no-save --ignore-scripts --no-audit --no-fund --cache /tmp/npm "$binding@$DUCKDB_VERSION" && rm -rf /tmp/npm; \
  fi
ARG OWNER
LABEL orderlakehouse.owner=${OWNER}
ENV NODE_ENV=production
USER 1000:1000
