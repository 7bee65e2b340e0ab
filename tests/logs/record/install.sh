#!/bin/sh
# Usage: install.sh UV FOLDER. Installs the runtimes and libraries that the consumers use.
set -eu
consumers=$(cd "$(dirname "$0")/../consumers" && pwd)
mkdir -p "$2"
cd "$2"
"$1" venv --quiet --clear python
"$1" pip install --quiet --python python/bin/python awslambdaric==4.2.3 aws-lambda-powertools==3.42.2 \
  celery==5.7.0 pydantic==2.14.4 requests==2.34.2 sqlalchemy==2.1.10
npm install --silent --ignore-scripts --prefix . aws-lambda-ric@3.3.0 sqs-consumer@12.0.0 \
  @aws-lambda-powertools/batch@2.35.0 @aws-lambda-powertools/logger@2.36.0 \
  @middy/core@6.4.5 @middy/sqs-partial-batch-failure@6.4.5
apt-get download -qq liblogback-java libslf4j-java
for package in *.deb; do dpkg-deb --extract "$package" .; done
javac -cp usr/share/java/slf4j-api.jar -d . "$consumers/Worker.java"
