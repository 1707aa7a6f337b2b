# The deb and the rpm. dist.sh sets the variables.
name: ${PACKAGE}
version: ${VERSION}
version_schema: none
arch: ${ARCH}
section: utils
maintainer: Reef
description: |
  Personal AI agent that you run yourself
  Reach it from a terminal, a chat app, a browser or an editor. The package reef has
  every first-party plugin, and reef-minimal the core ones and the WASM runner.
conflicts: ["${OTHER}"]
recommends: [ca-certificates, git, tzdata]
contents:
  - { dst: /usr/lib/reef, type: dir }
  - { src: "${TREE}/host", dst: /usr/lib/reef/host, expand: true }
  - { src: "${TREE}/plugins", dst: /usr/lib/reef/plugins, type: tree, expand: true }
  - { src: ../lib/reef/host, dst: /usr/bin/reef, type: symlink, file_info: { mode: 0777 } }
  - { dst: "/usr/share/doc/${PACKAGE}", type: dir, expand: true }
  - { src: "${TREE}/NOTICES.txt", dst: "/usr/share/doc/${PACKAGE}/copyright", expand: true }
  - { src: "${TREE}/*.md", dst: "/usr/share/doc/${PACKAGE}/", expand: true }
  - { src: "${TREE}/docs", dst: "/usr/share/doc/${PACKAGE}/docs", type: tree, expand: true }
scripts:
  postinstall: scripts/release/link-host.sh
  postremove: scripts/release/link-host.sh
overrides:
  deb:
    replaces: ["${OTHER}"]
rpm:
  buildhost: reef
