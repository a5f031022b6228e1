# n8n's own image, with the Wfstate node. It is built from the root of the clone.
ARG NODE_IMAGE=node:24-slim
ARG N8N_IMAGE=n8nio/n8n:2.41.1

FROM ${NODE_IMAGE} AS build
WORKDIR /source
COPY clients/n8n .
# Without the checking of types, the compiler is the only package that the build needs.
RUN version=$(node -p "require('./package-lock.json').packages['node_modules/typescript'].version") \
    && npx --yes --package "typescript@$version" tsc --noCheck --types null --outDir package/dist \
    && cp -R icons package/dist/ \
    && cp package.json package/

FROM ${N8N_IMAGE}
COPY --from=build --chown=1000:1000 /source/package /opt/wfstate/n8n-nodes-wfstate
COPY --chown=1000:1000 examples/compose/prepare-n8n.mjs /opt/wfstate/
ENTRYPOINT ["tini", "--", "sh", "-c", "node /opt/wfstate/prepare-n8n.mjs && exec /docker-entrypoint.sh \"$@\"", "sh"]
