// Applies a config to a pod through `kfpod serve`, and prints the pod.
package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/structpb"

	"kfpod/gen/kfpodv1"
	"kfpod/gen/kubernetesplatform"
	"kfpod/gen/pipelinespec"
)

const pod = `
apiVersion: v1
kind: Pod
metadata: {name: train}
spec:
  containers: [{name: main, image: "python:3.12"}]
`

func config() *kubernetesplatform.KubernetesExecutorConfig {
	return &kubernetesplatform.KubernetesExecutorConfig{
		ImagePullPolicy: "Always",
		SecretAsEnv: []*kubernetesplatform.SecretAsEnv{{
			SecretNameParameter: &pipelinespec.TaskInputsSpec_InputParameterSpec{
				Kind: &pipelinespec.TaskInputsSpec_InputParameterSpec_ComponentInputParameter{
					ComponentInputParameter: "secret",
				},
			},
			KeyToEnv: []*kubernetesplatform.SecretAsEnv_SecretKeyToEnvMap{
				{SecretKey: "password", EnvVar: "LAKE_PASSWORD"},
			},
		}},
		NodeAffinity: []*kubernetesplatform.NodeAffinityTerm{{
			MatchExpressions: []*kubernetesplatform.SelectorRequirement{
				{Key: "disktype", Operator: "In", Values: []string{"ssd"}},
			},
		}},
	}
}

func apply(address, secret string) (*kfpodv1.ApplyResponse, error) {
	connection, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return nil, err
	}
	defer connection.Close()

	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	return kfpodv1.NewPodServiceClient(connection).Apply(ctx, &kfpodv1.ApplyRequest{
		Config: config(),
		Pod:    pod,
		Values: &kfpodv1.Values{Inputs: map[string]*structpb.Value{"secret": structpb.NewStringValue(secret)}},
	})
}

// violations gives the faults that the server found in a request, if that is why the call failed.
func violations(err error) []*errdetails.BadRequest_FieldViolation {
	for _, detail := range status.Convert(err).Details() {
		if badRequest, ok := detail.(*errdetails.BadRequest); ok {
			return badRequest.GetFieldViolations()
		}
	}
	return nil
}

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: example HOST:PORT SECRET")
		os.Exit(2)
	}
	response, err := apply(os.Args[1], os.Args[2])
	if err != nil {
		faults := violations(err)
		for _, fault := range faults {
			fmt.Fprintf(os.Stderr, "%s: %s\n", fault.GetField(), fault.GetDescription())
		}
		if len(faults) == 0 {
			fmt.Fprintln(os.Stderr, err)
		}
		os.Exit(1)
	}
	for _, diagnostic := range response.GetDiagnostics() {
		fmt.Fprintf(os.Stderr, "%s: %s\n", diagnostic.GetField(), diagnostic.GetMessage())
	}
	fmt.Println(response.GetPodJson())
}
