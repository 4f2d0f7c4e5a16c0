package main

import (
	"bytes"
	"os"
	"os/exec"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"kfpod/gen/kubernetesplatform"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func convert(t *testing.T, input []byte, encoding string) []byte {
	t.Helper()
	binary := os.Getenv("KFPOD")
	if binary == "" {
		t.Fatal("KFPOD must name the kfpod program; run `make test-clients`")
	}
	var messages bytes.Buffer
	command := exec.Command(binary, "convert", "-", "--to", encoding)
	command.Stdin, command.Stderr = bytes.NewReader(input), &messages
	output, err := command.Output()
	if err != nil || messages.Len() > 0 {
		t.Fatalf("kfpod convert: %v\n%s", err, &messages)
	}
	return output
}

func fromFile(name string) *kubernetesplatform.KubernetesExecutorConfig {
	var message kubernetesplatform.KubernetesExecutorConfig
	must(0, protojson.Unmarshal(must(os.ReadFile("../../testdata/"+name)), &message))
	return &message
}

func TestRustAndGoReadEachOthersBytes(t *testing.T) {
	for name, message := range map[string]proto.Message{"config.json": config(), "edges.json": fromFile("edges.json")} {
		t.Run(name, func(t *testing.T) {
			var readByRust, readByGo kubernetesplatform.KubernetesExecutorConfig
			must(0, protojson.Unmarshal(convert(t, must(proto.Marshal(message)), "json"), &readByRust))
			if !proto.Equal(&readByRust, message) {
				t.Errorf("Rust read %v, want %v", &readByRust, message)
			}
			must(0, proto.Unmarshal(convert(t, must(os.ReadFile("../../testdata/"+name)), "binpb"), &readByGo))
			if !proto.Equal(&readByGo, message) {
				t.Errorf("Go read %v, want %v", &readByGo, message)
			}
		})
	}
}
