"""Each use case, once. The command line, the service and the job runner call these."""
