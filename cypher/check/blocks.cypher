MATCH (part:SubnomPart)
WHERE NOT part:SubnomDraft
MATCH (block:SubnomBlock {_part: part.key, children: 0})
WHERE block.members IS NOT NULL AND COUNT { (block)<-[:IN]-(:SubnomVertex) } <> block.size
RETURN 'Block ' + block.address + ' is not linked to its ' + toString(block.size) + ' vertices.' AS problem
