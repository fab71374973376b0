#!/usr/bin/env bash
# Gradle, and the plugins and libraries that the Maven and Gradle fixtures and the oracle need in order to run offline.
set -euo pipefail
home="$PWD/.tools/jvm"
mkdir -p .tools/bin

# Some of them are resolved only when tests really run. The stamp lies in the cache that it vouches for.
warm() {
  local fixture=$1 cache=$2 stamp scratch
  shift 2
  stamp="$cache/.testguard-$(cat "$fixture" "$0" | sha256sum | cut -c1-16)"
  [[ ! -e "$stamp" ]] || return 0
  scratch=$(mktemp -d)
  cp -r "$(dirname "$fixture")/." "$scratch"
  (cd "$scratch" && "$@")
  rm -rf "$scratch"
  touch "$stamp"
}
warm fixtures/maven/pom.xml "$HOME/.m2/repository" mvn -B -q verify failsafe:integration-test failsafe:verify
warm fixtures/java-libraries/pom.xml "$HOME/.m2/repository" mvn -B -q compile
(cd "$HOME/.m2/repository" && sha256sum --check --quiet) <fixtures/java-libraries/SHA256SUMS

if [[ ! -x "$home/bin/gradle" ]]; then
  # Without its dependencies, so that it runs on the machine's own JDK.
  micromamba create -y -q -p "$home" -c conda-forge --override-channels --no-deps gradle=9.3.1
fi
ln -sf ../jvm/bin/gradle .tools/bin/
warm fixtures/gradle/build.gradle "${GRADLE_USER_HOME:-$HOME/.gradle}/caches" "$home/bin/gradle" -q --no-daemon test
