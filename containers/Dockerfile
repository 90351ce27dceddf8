# `make image` builds this, with the repository's root as the context.
# BASE is any Debian or Ubuntu image whose python3 is 3.11 or newer.
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS runtime
# Nextflow measures its tasks with ps.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates procps python3 \
    && rm -rf /var/lib/apt/lists/*
ENV PATH=/opt/cislink/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
    LANG=C.UTF-8 \
    PYTHONNOUSERSITE=1

FROM runtime AS build
# MACS3 has no wheel.
RUN apt-get update && apt-get install --yes --no-install-recommends g++ python3-dev python3-venv zlib1g-dev
ENV UV_COMPILE_BYTECODE=1 UV_LINK_MODE=copy UV_PYTHON=/opt/cislink/bin/python
WORKDIR /source
COPY containers/requirements.txt .
# A folder with wheels of your own, whose hashes you have put in the lock.
ARG UV_FIND_LINKS
# Behind a proxy that has its own certificates, build with --secret id=certificates,src=BUNDLE.
RUN --mount=type=secret,id=certificates,target=/run/certificates \
    if [ -s /run/certificates ]; then export SSL_CERT_FILE=/run/certificates PIP_CERT=/run/certificates; fi \
    && python3 -m venv /opt/tools && /opt/tools/bin/pip install uv hatchling \
    && python3 -m venv --without-pip /opt/cislink \
    && /opt/tools/bin/uv pip install --require-hashes --requirements requirements.txt
# The classes of processor to compile the kernels for. By default, all that this machine belongs to.
ARG CPU_CLASSES
COPY pyproject.toml README.md LICENSE ./
COPY src src
RUN /opt/tools/bin/hatchling build --target wheel \
    && /opt/tools/bin/uv pip install --no-deps dist/*.whl \
    && python -m cislink.pipeline.warm_up ${CPU_CLASSES} \
    && chmod -R a+rX /opt/cislink/lib/python3*/site-packages/cislink

FROM runtime
LABEL org.opencontainers.image.title=cislink org.opencontainers.image.licenses=MIT
COPY --from=build /opt/cislink /opt/cislink
CMD ["cislink", "--help"]
