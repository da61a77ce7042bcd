"""The API's description, for people."""

from collections import defaultdict

from fastapi import APIRouter, Request, Response

from .render import page

router = APIRouter()


@router.get("/reference")
async def reference(request: Request) -> Response:
    description = request.app.openapi()
    schemas, by_tag = description["components"]["schemas"], defaultdict(list)
    for path, operations in description["paths"].items():
        for method, operation in operations.items():
            body = operation.get("requestBody", {}).get("content", {}).get("application/json")
            schema = schemas[body["schema"]["$ref"].rpartition("/")[2]] if body else {"properties": {}}
            parameters = [each["name"] for each in operation.get("parameters", ()) if each["in"] == "query"]
            by_tag[operation["tags"][0]].append(
                (method.upper(), path, operation["description"], parameters, list(schema["properties"]))
            )
    return page(request, "reference.html", about=description["info"]["description"], by_tag=by_tag)
