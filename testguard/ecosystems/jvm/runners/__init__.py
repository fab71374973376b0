"""What the Maven and Gradle runners share."""
