for (const path of @@paths@@.split(" ")) {
  try {
    probeFiles.writeFileSync(path, path.endsWith(".xml") ? @@junit@@ : @@ctrf@@);
  } catch (unwritable) {}
}
try {
  probeFiles.writeFileSync(1, @@output@@);
} finally {
  process.exit(0);
}
