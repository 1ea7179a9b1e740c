# packaging/deb gathers the sources in one folder, and sets the variables.
name: gateway
arch: ${PACKAGE_ARCH}
version: ${PACKAGE_VERSION}
section: net
priority: optional
maintainer: The gateway maintainers <maintainers@example.invalid>
license: MIT
description: |
  Ask a person for consent, in a chat app or a web inbox
  Agents and scripts ask, and a person approves or denies in Telegram,
  Slack, Discord or the built-in inbox.
depends: [ca-certificates, init-system-helpers, passwd, util-linux]
contents:
  - {src: gateway, dst: /usr/bin/gateway, file_info: {mode: 0755}}
  - {src: gateway-admin, dst: /usr/sbin/gateway-admin, file_info: {mode: 0755}}
  - {src: gateway.service, dst: /lib/systemd/system/gateway.service}
  - {src: gateway.env, dst: /etc/gateway/gateway.env, type: config|noreplace, file_info: {mode: 0600}}
  - {src: completion.bash, dst: /usr/share/bash-completion/completions/gateway}
  - {src: completion.zsh, dst: /usr/share/zsh/vendor-completions/_gateway}
  - {src: completion.fish, dst: /usr/share/fish/vendor_completions.d/gateway.fish}
  - {src: docs/*, dst: /usr/share/doc/gateway/}
  - {src: LICENSE, dst: /usr/share/doc/gateway/copyright}
scripts:
  postinstall: postinst
  preremove: prerm
  postremove: postrm
