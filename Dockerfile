FROM --platform=$BUILDPLATFORM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=devel
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath \
    -ldflags "-s -w -X $(go list -m)/internal/cli.release=$VERSION" -o /gateway ./cmd/gateway

# Alpine has root certificates, a shell for setup steps and wget for the health check.
FROM alpine:3.22
RUN addgroup -S -g 10001 gateway \
    && adduser -S -u 10001 -G gateway -h /var/lib/gateway gateway \
    && chmod 0700 /var/lib/gateway
COPY --from=build /gateway /usr/local/bin/gateway
USER 10001:10001
WORKDIR /var/lib/gateway
ENV GATEWAY_HOME=/var/lib/gateway GATEWAY_LISTEN=:8787
VOLUME /var/lib/gateway
EXPOSE 8787
HEALTHCHECK CMD wget -q -Y off -O /dev/null "http://127.0.0.1:${GATEWAY_LISTEN##*:}/healthz" || exit 1
# The stdout of serve holds a login link and pairing codes, which readers of the container's log must not get.
ENTRYPOINT ["sh", "-c", "[ \"$1\" != serve ] || exec >/dev/null; exec gateway \"$@\"", "sh"]
CMD ["serve"]
