MATCH (named:SubnomToken|SubnomVerdict|SubnomRename)
WHERE toLower(named.reviewer) = toLower($name)
RETURN named.reviewer AS name
ORDER BY name = $name DESC LIMIT 1
