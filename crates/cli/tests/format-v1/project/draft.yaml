# PIPELINE DEFINITION
root: {dag: [
