"""The third set of the masking benchmark, model-written. The rules were widened with its misses in view."""

PROJECTS = {
    "FastAPI": {
        "app/config.py": """class Settings(BaseSettings):
    jwt_secret: SecretStr = SecretStr("<<hex64>>")
    first_superuser_password: str = "<<camel>>"
    redis_url: str = "redis://:<<password>>@cache:6379/0"
    SMTP_PASSWORD_EU: str = "<<spaces>>"
""",
        "alembic.ini": "[alembic]\nsqlalchemy.url = postgresql://api:<<human>>@localhost/api\n",
        "scripts/seed.py": 'create_user("admin@example.com", "<<symbols>>", superuser=True)\n',
    },
    "Next.js": {
        "lib/auth.ts": """export const options = {
  providers: [GitHub({ clientId: "Iv1.shop", clientSecret: "<<hex32>>" })],
  secret: process.env.NEXTAUTH_SECRET ?? "<<base64>>",
};
export const admin = createClient("https://shop.example.co", "<<jwt>>");
export const session = (user) => jwt.sign({ id: user.id }, "<<password>>");
""",
        "cypress.config.js": "module.exports = { env: { adminEmail: 'qa@example.com', adminPass: '<<dollar>>' } };\n",
        "package.json": '{"scripts": {"deploy": "vercel --prod --token <<password>>"}}\n',
    },
    "Symfony": {
        "config/parameters.yml": """parameters:
    database_password: <<camel>>
    mailer_dsn: smtp://shop:<<password>>@mail.example.com:587
    secret: <<hex32>>
    recaptcha_private_key: '<<aws_secret>>'
""",
        "src/Legacy/Db.php": """<?php
$pdo = new PDO('mysql:host=db;dbname=shop', 'shop', '<<human>>');
class Ftp { private const PASSWORD = '<<dollar>>'; }
""",
    },
    "Helm": {
        "values-prod.yaml": """postgresql:
  auth:
    postgresPassword: "<<symbols>>"
    replicationPassword: <<camel>>
grafana:
  adminPassword: <<phrase>>
minio:
  accessKey: shop
  secretKey: <<aws_secret>>
erlangCookie: <<password>>
""",
        "Makefile": "install:\n\thelm upgrade shop . --set redis.auth.password=<<password>> --wait\n",
    },
    "Jenkins and GitLab": {
        "Jenkinsfile": """pipeline {
  environment { SONAR_TOKEN = '<<hex32>>' }
  stages { stage('Scan') { steps { sh 'mvn sonar:sonar -Dsonar.login=<<hex32>>' } } }
}
""",
        ".gitlab-ci.yml": """variables:
  MYSQL_ROOT_PASSWORD: <<word>>
publish:
  script:
    - 'curl --header "PRIVATE-TOKEN: <<gitlab>>" https://git.example.com/api/v4/projects'
    - keytool -importcert -keystore ci.jks -storepass <<human>> -file ca.crt
""",
    },
    "Flutter": {
        "lib/constants.dart": """const String kWeatherApiKey = '<<hex32>>';
const firebase = FirebaseOptions(apiKey: '<<google>>', projectId: 'shop');
final key = Key.fromUtf8('<<key_line>>');
final headers = {'Authorization': 'Token <<hex32>>'};
""",
        "android/key.properties": "storePassword=<<camel>>\nkeyPassword=<<dollar>>\nkeyAlias=upload\n",
    },
    "Play and Clojure": {
        "conf/application.conf": """play.http.secret.key = "<<base64>>"
db.default {
  username = shop
  password = "<<spaces>>"
}
""",
        "build.sbt": 'credentials += Credentials("Nexus", "nexus.example.com", "ci", "<<password>>")\n',
        "resources/config.edn": '{:db {:user "shop" :password "<<human>>"}\n :mail {:api-key "<<sendgrid>>"}}\n',
    },
    "Home automation": {
        "configuration.yaml": """mqtt:
  username: home
  password: <<word>>
camera:
  - stream_source: rtsp://admin:<<human>>@192.168.1.20/live
influxdb:
  token: <<azure>>
""",
        "porch.yaml": 'api:\n  encryption:\n    key: "<<base64>>"\nota:\n  password: "<<hex32>>"\n',
        "wpa_supplicant.conf": 'network={\n  ssid="home"\n  psk="<<spaces>>"\n}\n',
    },
    "Windows operations": {
        "provision.ps1": """$secure = ConvertTo-SecureString "<<symbols>>" -AsPlainText -Force
$StorageKey = '<<azure>>'
Invoke-Sqlcmd -ServerInstance db -Username sa -Password '<<dollar>>' -Query $query
""",
        "backup.bat": "@echo off\r\nset FTP_PASS=<<camel>>\r\nsqlcmd -S db -U sa -P <<human>> -i backup.sql\r\n",
        "unattend.xml": "<AdministratorPassword>\n  <Value><<password>></Value>\n</AdministratorPassword>\n",
    },
    "Monitoring": {
        "prometheus.yml": """remote_write:
  - url: https://metrics.example.com/push
    basic_auth:
      username: "1042"
      password: <<base64>>
""",
        "alertmanager.yml": """global:
  smtp_auth_password: '<<human>>'
  slack_api_url: https://hooks.slack.com/services/<<slack_hook>>
receivers:
  - pagerduty_configs:
      - routing_key: <<hex32>>
""",
        "grafana.ini": "[security]\nadmin_password = <<phrase>>\n",
        "nginx.conf": 'location /api/ {\n    proxy_set_header X-Api-Key "<<uuid>>";\n}\n',
    },
}
