# One image for the server and the workers. From the repository's root:
#   docker build --file deploy/docker/Dockerfile --tag reprobot .
FROM debian:bookworm-slim

# Repros call g++ in the sandbox, libseccomp2 builds its filter, runsc is gVisor, git reads source trees, and native
# builds share objects through ccache.
# On a GPU, Triton compiles its launchers against Python.h.
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
    bubblewrap ca-certificates ccache g++ git libseccomp2 python3-dev python3-venv runsc \
 && rm -rf /var/lib/apt/lists/*

# Docker gives a new volume the owner of the folder that it is mounted on.
RUN useradd --uid 10001 --user-group --home-dir /var/lib/reprobot --shell /usr/sbin/nologin reprobot \
 && install --directory --owner reprobot --group reprobot --mode 700 /var/lib/reprobot /var/cache/reprobot \
 && install --directory --owner reprobot --group reprobot --mode 755 /var/lib/reprobot-broker

COPY . /usr/src/reprobot
RUN sh /usr/src/reprobot/deploy/install-package.sh

# Old releases need old Pythons; 3.11 is Debian's. With an empty list, one is downloaded when no other will do.
ARG PYTHONS="3.8 3.9 3.10 3.12 3.13"
ENV PYENV_ROOT=/opt/pythons
RUN [ -z "$PYTHONS" ] \
 || /opt/reprobot/bin/uv python install --no-cache --no-bin --install-dir "$PYENV_ROOT/versions" $PYTHONS

ENV PATH=/opt/reprobot/bin:/usr/sbin:/usr/bin:/sbin:/bin
ENV REPROBOT_DATA_DIR=/var/lib/reprobot
ENV REPROBOT_CACHE_DIR=/var/cache/reprobot
USER 10001:10001
EXPOSE 8080
ENTRYPOINT ["reprobot"]
CMD ["serve", "--host", "0.0.0.0"]
