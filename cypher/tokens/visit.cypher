MERGE (visit:SubnomVisit {reviewer: $reviewer, subject: $subject})
SET visit.shown = [each IN coalesce(visit.shown, []) WHERE NOT each IN $shown] + $shown
