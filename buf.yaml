version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
    - COMMENTS
  # KFP and Google fixed these names. Changing one would break the JSON form or an import.
  ignore_only:
    DIRECTORY_SAME_PACKAGE:
      - proto/kubernetes_executor_config.proto
      - proto/pipeline_spec.proto
    PACKAGE_DIRECTORY_MATCH:
      - proto/kubernetes_executor_config.proto
      - proto/pipeline_spec.proto
    PACKAGE_SAME_GO_PACKAGE:
      - proto/google/rpc
    PACKAGE_VERSION_SUFFIX:
      - proto/google/rpc
      - proto/kubernetes_executor_config.proto
      - proto/pipeline_spec.proto
    ENUM_VALUE_PREFIX:
      - proto/pipeline_spec.proto
    ENUM_ZERO_VALUE_SUFFIX:
      - proto/pipeline_spec.proto
    FIELD_LOWER_SNAKE_CASE:
      - proto/pipeline_spec.proto
breaking:
  use:
    - FILE
