MATCH (visit:SubnomVisit {reviewer: $reviewer})
RETURN visit.subject AS subject, visit.shown AS shown
