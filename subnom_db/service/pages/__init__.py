"""The pages. They read through `subnom_db.api`, and write by calling the JSON API from the browser."""
