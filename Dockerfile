# One image for every role. docker-compose.yml picks the role by the command.
FROM python:3.11-slim

ENV PIP_NO_CACHE_DIR=1 \
    PIP_DISABLE_PIP_VERSION_CHECK=1 \
    PYTHONUNBUFFERED=1

# llama.cpp, which runs the built-in model, links to it.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm --recursive /var/lib/apt/lists/*

# The pins come first, so that a change to the source does not install them again.
COPY requirements.txt /source/
RUN pip install --requirement /source/requirements.txt
COPY . /source/
RUN pip install --no-deps /source

# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --create-home citeloop \
    && install --directory --owner citeloop /var/lib/citeloop /var/cache/citeloop
USER 10001
WORKDIR /home/citeloop
ENV CITELOOP_HOME=/var/lib/citeloop \
    CITELOOP_CACHE=/var/cache/citeloop \
    HF_HOME=/var/cache/citeloop/huggingface

CMD ["citeloop", "--help"]
