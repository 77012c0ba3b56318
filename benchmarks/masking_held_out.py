"""The held-out set of the masking benchmark: model-written after the rules, and before they were tried on it.

No rule may be changed to suit it. `<<kind>>` marks a value's place, as in `masking_projects`.
"""

PROJECTS = {
    "Flask": {
        "instance/config.py": """SECRET_KEY = "<<hex64>>"
SQLALCHEMY_DATABASE_URI = "mysql+pymysql://blog:<<camel>>@localhost/blog"
MAIL_PASSWORD = "<<spaces>>"
OAUTH = {"google": {"id": "blog", "secret": "<<aws_secret>>"}}
""",
        "tasks.py": """def report():
    server.login("reports@example.com", "<<human>>")
    requests.get(URL, params={"q": city, "appid": "<<hex32>>"})
""",
    },
    "NestJS": {
        "src/app.module.ts": """TypeOrmModule.forRoot({ type: 'postgres', username: 'nest', password: '<<dollar>>' }),
JwtModule.register({ secret: '<<phrase>>', signOptions: { expiresIn: '1h' } }),
app.use(cookieParser('<<password>>'));
""",
        "ecosystem.config.js": "module.exports = { env_production: { TWILIO_AUTH_TOKEN: '<<hex32>>' } };\n",
        "requests.http": "GET https://api.example.com/me\nAuthorization: Bearer <<jwt>>\n",
    },
    "Quarkus and Ktor": {
        "src/main/resources/application.properties": """%prod.quarkus.datasource.password=<<symbols>>
quarkus.oidc.credentials.secret=${OIDC_SECRET:<<uuid>>}
sasl.jaas.config=PlainLoginModule required username="orders" password="<<base64>>";
""",
        "src/main/kotlin/Auth.kt": """private val algorithm = Algorithm.HMAC256("<<password>>")
val pool = HikariConfig().apply { password = "<<camel>>" }
""",
        "server.xml": '<Connector port="8443" keystoreFile="shop.jks" keystorePass="<<human>>" />\n',
    },
    "Serverless": {
        "serverless.yml": """provider:
  environment:
    STRIPE_KEY: <<stripe>>
    DB_PASS_PROD: <<camel>>
""",
        "template.yaml": """Resources:
  Database:
    Properties:
      MasterUsername: shop
      MasterUserPassword: <<password>>
""",
        "handler.py": 'boto3.client("s3", aws_access_key_id="<<aws_id>>", aws_secret_access_key="<<aws_secret>>")\n',
    },
    "Drupal and Moodle": {
        "sites/default/settings.php": """<?php
$databases['default']['default'] = ['username' => 'site', 'password' => '<<symbols>>'];
$settings['hash_salt'] = '<<key_line>>';
$config['smtp.settings']['smtp_password'] = '<<word>>';
""",
        "config.php": "<?php\n$CFG->dbuser = 'moodle';\n$CFG->dbpass = '<<human>>';\n",
    },
    "Game server": {
        "server.properties": "motd=Welcome\nrcon.password=<<camel>>\n",
        "server.cfg": 'hostname "Friday night"\nrcon_password "<<human>>"\nsv_setsteamaccount <<hex32>>\n',
        "Assets/Backend.cs": 'public class Backend { const string DeveloperSecretKey = "<<password>>"; }\n',
        "bot.lua": 'local config = { channel = "#ops", nickserv_pass = "<<dollar>>" }\n',
    },
    "Machine images": {
        "Vagrantfile": 'config.ssh.password = "<<human>>"\n',
        "ubuntu.pkr.hcl": 'source "proxmox-iso" "base" {\n  token = "<<uuid>>"\n  ssh_password = "<<phrase>>"\n}\n',
        "cloud-init.yaml": """runcmd:
  - tailscale up --authkey=tskey-auth-<<password>>
  - echo 'deploy:<<camel>>' | chpasswd
  - htpasswd -bc /etc/nginx/users admin <<password>>
""",
    },
    "Mail and network": {
        "msmtprc": "account work\nuser me@example.com\npassword <<password>>\n",
        "slapd.conf": 'rootdn "cn=admin,dc=example"\nrootpw <<symbols>>\n',
        "haproxy.cfg": "listen stats\n    stats auth admin:<<human>>\n",
        "named.conf": 'key "updates" {\n  algorithm hmac-sha256;\n  secret "<<base64>>";\n};\n',
        "rclone.conf": "[backup]\ntype = s3\nsecret_access_key = <<aws_secret>>\n",
    },
    "Analytics": {
        "etl/load.py": """conn = snowflake.connector.connect(
    user="loader",
    password="<<dollar>>",
)
spark.conf.set("fs.azure.account.key.lake.blob.example.net", "<<azure>>")
search = Elasticsearch(HOST, basic_auth=("elastic", "<<password>>"))
""",
        "setup.sql": "ALTER USER analyst WITH ENCRYPTED PASSWORD '<<camel>>';\n",
        "odbc.ini": "[warehouse]\nUID = analyst\nPWD = <<symbols>>\n",
    },
    "Browser tests": {
        "features/login.feature": 'When I sign in as "qa@example.com" with password "<<human>>"\n',
        "login.spec.ts": "await page.getByLabel('Password').fill('<<symbols>>');\n",
        "staging.postman.json": '{"values": [{"key": "apiKey", "value": "<<hex32>>", "enabled": true}]}\n',
        "browserstack.yml": "userName: qa\naccessKey: <<password>>\n",
        "docs/staging.md": "## Staging\n\n- User: `qa`\n- Password: `<<camel>>`\n",
    },
}
