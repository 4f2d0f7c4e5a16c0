# From the repository's root: docker build --file deploy/Dockerfile .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package kfpod

FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /source/target/release/kfpod /usr/local/bin/kfpod
# A number, since the kubelet cannot check a name against runAsNonRoot.
USER 65532:65532
EXPOSE 8443
ENTRYPOINT ["/usr/local/bin/kfpod"]
