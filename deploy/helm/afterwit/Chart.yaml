apiVersion: v2
name: afterwit
description: Long-term memory for AI agents, on a PostgreSQL that you provide.
type: application
version: 0.1.0
appVersion: 0.1.0
