FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY app.yml manifest.go ./
COPY cmd cmd
COPY internal internal
COPY rules rules
ARG TARGETARCH
ARG VERSION=devel
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags "-s -w -X crosscheck/internal/cli.release=$VERSION" -o crosscheck ./cmd/crosscheck

# Merging needs git 2.38 or newer. tini reaps the helpers of a git that was stopped.
FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /data --shell /usr/sbin/nologin crosscheck \
    && install --directory --owner 10001 --group 10001 /data
COPY --from=build /src/crosscheck /usr/local/bin/crosscheck
USER 10001:10001
ENV CROSSCHECK_DATA_DIR=/data
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["tini", "--", "crosscheck"]
CMD ["serve"]
