MERGE (visit:SubnomVisit {reviewer: $reviewer, subject: $subject})
SET visit.before = coalesce(CASE WHEN $again THEN visit.before ELSE visit.shown END, [])
SET visit.shown = $shown
RETURN visit.before AS before
