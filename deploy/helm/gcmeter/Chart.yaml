apiVersion: v2
name: gcmeter
description: Garbage-collector statistics of every JVM and instrumented process on each node
type: application
version: 0.1.0
appVersion: 0.1.0
