# From the project's root: docker build -f deploy/Dockerfile -t dejalink .
FROM python:3.13-slim

# Named one by one, so that no .env or database can end up in the image.
COPY pyproject.toml constraints.txt README.md /src/
COPY bot /src/bot
COPY adapters /src/adapters
COPY storage /src/storage
RUN pip install --no-cache-dir --constraint /src/constraints.txt '/src[matrix,postgres]' \
    && useradd --system dejalink \
    && install -d -o dejalink /data

USER dejalink
# A published port cannot reach a listener on the container's own loopback.
ENV XDG_DATA_HOME=/data \
    DEJALINK_HEALTH_LISTEN=0.0.0.0:9464 \
    DEJALINK_TELEGRAM_WEBHOOK_LISTEN=0.0.0.0:8443
EXPOSE 8443 9464
HEALTHCHECK --start-period=60s CMD ["python", "-c", \
    "import http.client as h; c = h.HTTPConnection('127.0.0.1', 9464); c.request('GET', '/health'); exit(c.getresponse().status != 200)"]
WORKDIR /data
VOLUME /data
ENTRYPOINT ["dejalink"]
CMD ["run"]
