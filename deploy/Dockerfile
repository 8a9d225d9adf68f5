# From the project's root: docker build -f deploy/Dockerfile -t dejalink .
FROM python:3.13-slim

# Named one by one, so that no .env or database can end up in the image.
COPY pyproject.toml README.md /src/
COPY bot /src/bot
COPY adapters /src/adapters
COPY storage /src/storage
RUN pip install --no-cache-dir '/src[postgres]' \
    && useradd --system dejalink \
    && install -d -o dejalink /data

USER dejalink
ENV XDG_DATA_HOME=/data
WORKDIR /data
VOLUME /data
ENTRYPOINT ["dejalink"]
CMD ["run"]
