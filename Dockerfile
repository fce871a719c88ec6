FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /millrace ./cmd/millrace

# The release fixes PostgreSQL's major version, which a data folder is tied to.
FROM debian:bookworm-slim
RUN mkdir -p /etc/postgresql-common/createcluster.d \
 && echo "create_main_cluster = false" > /etc/postgresql-common/createcluster.d/millrace.conf \
 && apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends bubblewrap ca-certificates curl git postgresql tini \
 && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --user-group --create-home millrace \
 && install -d -o millrace -g millrace -m 700 /var/lib/millrace
COPY --from=build /millrace /usr/local/bin/millrace

USER 10001:10001
ENV MILLRACE_ADDR=0.0.0.0:8080 MILLRACE_DATA_DIR=/var/lib/millrace
VOLUME /var/lib/millrace
EXPOSE 8080
HEALTHCHECK --start-period=1m CMD ["curl", "-fsS", "--noproxy", "*", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["tini", "--", "millrace"]
CMD ["serve"]
