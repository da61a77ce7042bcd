# Build from the repository's root: docker build -f docker/Dockerfile .
FROM python:3.12-slim AS build
COPY . /source
RUN python -m venv /opt/subnom && /opt/subnom/bin/pip install --no-cache-dir /source

FROM python:3.12-slim
RUN useradd --uid 10001 --create-home subnom
COPY --from=build /opt/subnom /opt/subnom
ENV PATH=/opt/subnom/bin:$PATH \
    PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/subnom
# The pages' graph viewer is a pinned download, so a container needs no network to draw.
RUN python -c "from subnom_db.service.preparation import viewer_script; viewer_script()"
EXPOSE 8000
ENTRYPOINT ["subnom"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000", "--reviewer", "operator", "--no-jobs"]
