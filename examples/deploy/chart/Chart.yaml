apiVersion: v2
name: reef
description: Reef agents, each with a pod and a volume of its own
version: 0.1.0
