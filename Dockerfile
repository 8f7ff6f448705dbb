# One image for every role: `run --queue`, `worker` and `serve`. The workspace is /workspace.
FROM python:3.13-slim-trixie AS build
COPY --from=ghcr.io/astral-sh/uv:0.14.0 /uv /usr/local/bin/uv
ENV UV_PROJECT_ENVIRONMENT=/opt/browser-crawler UV_COMPILE_BYTECODE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /src
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-cache --no-default-groups --extra postgres --no-install-project
COPY README.md LICENSE ./
COPY templates templates
COPY browser_crawler browser_crawler
RUN uv sync --frozen --no-cache --no-default-groups --extra postgres --no-editable

FROM python:3.13-slim-trixie
# No versions: Debian keeps only the newest Chromium, and a browser should have its latest fixes.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        chromium-headless-shell fonts-liberation fonts-noto-cjk git openssh-client rsync tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home crawler \
    && install -d -o crawler -g crawler /workspace /workspace/data
COPY --from=build /opt/browser-crawler /opt/browser-crawler
ENV PATH=/opt/browser-crawler/bin:$PATH BC_HOME=/workspace LANG=C.UTF-8 PYTHONUNBUFFERED=1
USER 1000:1000
WORKDIR /workspace
EXPOSE 8050
# tini reaps the browser's orphans. It signals `bc` alone, so that a worker's browser lives to finish its work.
ENTRYPOINT ["tini", "--", "bc"]
CMD ["run"]
