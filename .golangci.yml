version: "2"

linters:
  default: standard
  enable: [copyloopvar, depguard, errorlint, forbidigo, gocognit, gocritic, intrange, modernize, nilerr, revive, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    gocognit:
      min-complexity: 25
    staticcheck:
      # Errors are sentences for people here, so ST1005's style doesn't apply.
      checks: [all, -ST1005]
      dot-import-whitelist: [millrace/app/apptest]
    revive:
      rules:
        - {name: exported, arguments: [disableStutteringCheck]}
        - {name: package-comments}
        - {name: context-as-argument}
        - {name: error-return}
        - {name: indent-error-flow}
        - {name: receiver-naming}
        - {name: unused-parameter}
        - {name: unreachable-code}
    forbidigo:
      forbid:
        - {pattern: '^time\.(Now|Since|Until|Sleep|After|AfterFunc|NewTimer)$', msg: a pure package is handed the time}
    # Imports point down only. docs/architecture.md has the layers.
    depguard:
      rules:
        pure:
          files: ["**/app/{access,cron,datetime,draft,field,format,graph,journal,paging,problem,resource,run,schema,shell,template,value,workflow}/*.go", "!$test"]
          list-mode: lax
          allow: [net/url, millrace/app/cron, millrace/app/datetime, millrace/app/field, millrace/app/format, millrace/app/graph, millrace/app/journal, millrace/app/problem, millrace/app/resource, millrace/app/schema, millrace/app/shell, millrace/app/template, millrace/app/value, millrace/app/workflow]
          deny:
            - {pkg: millrace/, desc: a pure package imports only pure ones}
            - {pkg: net, desc: a pure package does no I/O}
            - {pkg: os, desc: a pure package does no I/O}
            - {pkg: github.com/jackc, desc: a pure package does no I/O}
        adapters:
          files: ["**/app/{agent,integration,llm,outbound,secret,step,supervisor,tool,workspace}/*.go", "**/db/**", "!$test"]
          deny:
            - {pkg: millrace/app/account, desc: an adapter imports no service}
            - {pkg: millrace/app/catalog, desc: an adapter imports no service}
            - {pkg: millrace/app/engine, desc: an adapter imports no service}
            - {pkg: millrace/app/live, desc: an adapter imports no service}
            - {pkg: millrace/app/trigger, desc: an adapter imports no service}
        below-transport:
          files: ["**/app/{account,agent,audit,catalog,engine,evaluation,gallery,generator,integration,live,llm,once,outbound,secret,step,supervisor,tool,trigger,workspace}/*.go", "**/db/**", "!$test"]
          deny:
            - {pkg: millrace/app/api, desc: only the entry layer imports a transport}
            - {pkg: millrace/app/upload, desc: only the entry layer imports a transport}
            - {pkg: millrace/app/web, desc: only the entry layer imports a transport}
            - {pkg: millrace/views, desc: only the entry layer imports a transport}
        services:
          files: ["**/app/{account,audit,catalog,evaluation,gallery,generator,live,once,trigger}/*.go", "!$test"]
          deny:
            - {pkg: github.com/riverqueue, desc: jobs are enqueued through the engine alone}
        transport:
          files: ["**/app/{api,redact,upload,web}/*.go", "**/views/*.go", "**/static/*.go", "!$test"]
          deny:
            - {pkg: millrace/db, desc: a transport calls a service}
            - {pkg: github.com/jackc, desc: a transport calls a service}
            - {pkg: github.com/riverqueue, desc: a transport calls a service}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path-except: '^app/(access|cron|draft|field|format|graph|journal|paging|problem|resource|run|schema|shell|template|value|workflow)/', linters: [forbidigo]}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [millrace]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
