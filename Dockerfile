# docker build -t tweetner .                    the service on the CPU
# docker build -t tweetner:gpu --target gpu .   with the CUDA back end; run it with --gpus 1

FROM golang:1.26-bookworm AS source
# Let go fetch the patch release that go.mod names.
ENV GOTOOLCHAIN=auto
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .

FROM source AS build-cpu
ARG VERSION
RUN CGO_ENABLED=0 go build -ldflags "-s -X tweetner/internal/version.Version=$VERSION" -o /out/ . ./training

# Only CUDA's headers and its stub of the driver are used; the PTX is committed.
FROM nvidia/cuda:12.9.1-devel-ubuntu22.04 AS cuda

FROM source AS build-gpu
ARG VERSION
COPY --from=cuda /usr/local/cuda/include/ /cuda/include/
COPY --from=cuda /usr/local/cuda/lib64/stubs/libcuda.so /cuda/lib/
RUN CGO_CFLAGS="-O2 -I/cuda/include" CGO_LDFLAGS=-L/cuda/lib \
    go build -tags gpu -ldflags "-s -X tweetner/internal/version.Version=$VERSION" -o /out/ . ./training

# Both builds need glibc: one loads ONNX Runtime on demand, the other the driver too.
FROM debian:bookworm-slim AS runtime
COPY --from=source /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
USER 65532:65532
ENTRYPOINT ["tweetner"]
CMD ["run"]

FROM runtime AS gpu
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
COPY --from=build-gpu /out/ /usr/local/bin/

FROM runtime AS cpu
COPY --from=build-cpu /out/ /usr/local/bin/
