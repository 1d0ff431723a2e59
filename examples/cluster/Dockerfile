# An image for KubeRay's head and workers. From the root of the checkout:
#     docker build -f examples/cluster/Dockerfile -t REGISTRY/leade-ray .
FROM rayproject/ray:2.61.0-py311
COPY --chown=ray pyproject.toml constraints.txt README.md LICENSE /home/ray/leade-ray/
COPY --chown=ray leade_ray /home/ray/leade-ray/leade_ray
RUN cd /home/ray/leade-ray && pip install --no-cache-dir -c constraints.txt .
