MATCH (:SubnomDraft {key: $part})<-[staging:SUBNOM_OWNED_BY]-(node:SubnomStaged)
WITH node, staging, staging.labels AS labels
DELETE staging
REMOVE node:SubnomStaged
SET node:$(labels)
