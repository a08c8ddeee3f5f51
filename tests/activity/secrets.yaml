# Values that must be masked and values that must be kept. Each of the first holds the secret `hunter2`.
masked:
  # A name with something after the telling word
  - DB_PASSWORD_PROD=hunter2 make
  - export API_TOKEN_STAGING=hunter2
  - STRIPE_KEY_2=hunter2
  - "dbPasswordProd: hunter2"
  - spring.datasource.password.prod = hunter2
  - PGPASSWORD=hunter2 psql
  - DBPASS=hunter2
  - GITHUB_PAT=hunter2
  - docker run --env=DB_PASSWORD_PROD=hunter2 app
  - java -Ddb.password=hunter2 App
  - //registry.example.com/:_authToken=hunter2
  - Server=db;Uid=me;Pwd=hunter2;
  - '{\"password_old\": \"hunter2\"}'
  - "'db_password' => 'hunter2',"
  - deploy --db-password-prod hunter2
  - keytool -storepass hunter2
  - 'password: str = "hunter2"'
  - '#define DB_PASSWORD "hunter2"'
  - user.setPassword("hunter2")
  - DB_PASSWORD ?= hunter2
  - ENV DB_PASSWORD hunter2
  - git config user.password hunter2
  - <wsse:Password Type="text">hunter2</wsse:Password>
  # A name and a value as a pair
  - define('DB_PASSWORD', 'hunter2');
  - define( "AUTH_KEY",   "hunter2" );
  - os.environ.setdefault("API_TOKEN", "hunter2")
  - "- name: DB_PASSWORD\n  value: hunter2"
  - "- name: HOST\n  value: db\n- name: DB_PASSWORD\n  value: 'hunter2'"
  - '{"name": "DB_PASSWORD", "value": "hunter2"}'
  - '{"value": "hunter2", "name": "DB_PASSWORD"}'
  - <add key="DbPassword" value="hunter2"/>
  - <property><name>db.password</name><value>hunter2</value></property>
  - ParameterKey=DBPassword,ParameterValue=hunter2
  - aws ssm put-parameter --name /prod/db/password --value hunter2
  - gh secret set DEPLOY --body hunter2
  - {ParameterKey: DBPassword, ParameterValue: hunter2}
  - {NAME: DB_PASSWORD, VALUE: hunter2}
  - {variable_name: api_token, variable_value: hunter2}
  - {header: Authorization, values: [hunter2]}
  - {names: [HOST, DB_PASSWORD], values: [db, hunter2]}
  - {key: ANYTHING, value: hunter2, sensitive: true}
  - [[HOST, db], [db.password, hunter2]]
  - [HOST, db, DB_PASSWORD, hunter2]
  # Files of passwords
  - machine example.com login me password hunter2
  - "machine example.com\n  login me\n  password hunter2\n"
  - machine example.com password hunter2 login me
  - echo "default login me password hunter2" >> ~/.netrc
  - printf 'machine example.com\nlogin me\npassword hunter2' > .netrc
  - "  password hunter2\n"
  - db.example.com:5432:app:me:hunter2
  # A password's flag beside a user's
  - mongosh -u admin -p hunter2
  - mongodump --username admin --host db -p 'hunter2'
  - tool -p hunter2 --user=admin
  - tool -uadmin -phunter2
  - sudo tool -u admin -p hunter2
  - sqlcmd -S db -U sa -P hunter2
  - [mongosh, -u, admin, -p, hunter2]
  # Standard input
  - echo hunter2 | docker login --password-stdin
  - echo -n "hunter2" | helm registry login example.com -u me --password-stdin
  - printf '%s' hunter2 | podman login --password-stdin
  - "echo hunter2 |\n  docker login --password-stdin"
  - echo hunter2 | base64 -d | docker login --password-stdin
  - "cat <<END | docker login --password-stdin\nhunter2\nEND"
  - printf '%s\n' hunter2 | docker login --password-stdin
  - echo hunter2|sudo -S make
  - echo me:hunter2 | chpasswd
  - echo hunter2 | gh auth login --with-token
  - docker login --password-stdin <<< hunter2
  - "docker login --password-stdin <<END\nhunter2\nEND"
  - {command: docker login --password-stdin, stdin: hunter2}

kept:
  # Names that hold a key's prefix
  - network_test_connectivity
  - network_live_monitoring
  - task_test_runner_for_v2_endpoints
  - sk_test_connectivity
  - disk_live_migration_status
  - sk-learn-internationalization
  - risk-proj-planning
  - msg.notification_settings.email_preferences_page
  - tp_link_router_configuration_management_tool
  - /repo/tests/network_test_connectivity.py
  # Names that only sound like a secret
  - {page_token: abc, nextPageToken: abc, max_tokens: 5, token_count: 5, secret_name: db}
  - {password_file: /run/db, SORT_KEY: name, PROJECT_KEY: OPS, bypass: cache, passengers: 2}
  - DB_PASSWORD_FILE=/run/secrets/db make
  - tokenizer = load()
  - "token_count: 5"
  - bypass=1
  - use crate::token::Kind;
  - {name: HOST, value: db}
  - "- name: HOST\n  value: db"
  # A secret that is not written out
  - DB_PASSWORD_PROD=$FROM_VAULT make
  - "password: string;"
  - const token = process.env.TOKEN
  - echo "$TOKEN" | docker login --password-stdin
  - printf '%s\n' "$TOKEN" | docker login --password-stdin
  - cat token.txt | docker login -u me --password-stdin example.com
  - mongosh -u admin -p "$PASSWORD"
  - [docker, login, --password-stdin, example.com]
  # Other meanings of the same flags and words
  - docker run -u 1000 -p 8080:80 app
  - psql -U me -p 5432
  - git add -u && mkdir -p out
  - sudo -u app mkdir -p /srv/app
  - find . -user me -print
  - echo done | grep login
  - "git commit -F - <<END\nFix the login page\nEND"
  - password reset
  - Check the login and password fields
