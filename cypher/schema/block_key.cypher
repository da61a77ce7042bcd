CREATE INDEX subnom_block_key IF NOT EXISTS FOR (n:SubnomBlock) ON (n.key)
