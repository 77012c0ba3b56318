"""Ordinary files of ten kinds of project, with made-up secrets planted in them. The files are model-written.

`<<kind>>` marks a value's place. The values are drawn at run time, so this file holds none.
"""

import base64
import random
import re
import string

ALNUM = string.ascii_letters + string.digits
WORDS = ["maple", "otter", "quartz", "lantern", "pepper", "violet", "harbor", "walnut", "falcon", "meadow", "copper"]


def makers(rng):
    def draw(length, alphabet=ALNUM):
        return "".join(rng.choices(alphabet, k=length))

    def b64(size):
        return base64.b64encode(rng.randbytes(size)).decode()

    def hexadecimal(length):
        return draw(length, "0123456789abcdef")

    return {
        "password": lambda: draw(rng.randint(12, 20)),
        "symbols": lambda: draw(3) + draw(12, ALNUM + "!#%*+^~" * 2) + draw(2),
        "human": lambda: rng.choice(WORDS).title() + rng.choice(WORDS) + draw(2, string.digits) + rng.choice(["", "!"]),
        "phrase": lambda: "-".join(rng.sample(WORDS, 4)),
        "word": lambda: rng.choice(WORDS) + rng.choice(WORDS),
        "spaces": lambda: " ".join(rng.sample(WORDS, 4)),
        "camel": lambda: "my" + "".join(map(str.title, rng.sample(WORDS, 2))) + str(rng.randint(1970, 2029)),
        "dollar": lambda: "$" + rng.choice(WORDS) + rng.choice(WORDS).title() + draw(2, string.digits),
        "hex32": lambda: hexadecimal(32),
        "hex64": lambda: hexadecimal(64),
        "uuid": lambda: "-".join(map(hexadecimal, (8, 4, 4, 4, 12))),
        "base64": lambda: b64(32),
        "key_line": lambda: b64(48),
        "long_base64": lambda: b64(600),
        "django": lambda: draw(50, string.ascii_lowercase + string.digits + "!@#$%^&*(-_=+)"),
        "aws_id": lambda: "AK" + "IAMADEUP" + draw(10, string.ascii_uppercase + "234567"),
        "aws_secret": lambda: b64(30),
        "azure": lambda: b64(64),
        "github": lambda: "gh" + "p_MadeUp" + draw(30),
        "gitlab": lambda: "gl" + "pat-MadeUp" + draw(14),
        "google": lambda: "AI" + "zaSyMadeUp" + draw(27),
        "npm": lambda: "np" + "m_MadeUp" + draw(30),
        "stripe": lambda: "sk" + "_live_MadeUp" + draw(18),
        "slack": lambda: "xo" + f"xb-{draw(12, string.digits)}-{draw(12, string.digits)}-MadeUp{draw(18)}",
        "slack_hook": lambda: f"T{draw(8).upper()}/B{draw(8).upper()}/MadeUp{draw(18)}",
        "sendgrid": lambda: "S" + f"G.MadeUp{draw(16)}.{draw(43)}",
        "anthropic": lambda: "sk" + "-ant-api03-MadeUp" + draw(87, ALNUM + "-_") + "AA",
        "hugging_face": lambda: "h" + "f_MadeUp" + draw(28, string.ascii_letters),
        "jwt": lambda: "ey" + f"JhbGciOiJIUzI1NiJ9.eyJ{draw(40)}.MadeUp{draw(37)}",
    }


def planted(files, seed):
    """The files with values in them, and each value with its file and kind."""
    make, values, filled = makers(random.Random(seed)), [], {}
    for path, template in files.items():
        text = template
        for kind in re.findall(r"<<(\w+)>>", text):
            values.append((path, kind, make[kind]()))
            text = text.replace(f"<<{kind}>>", values[-1][2], 1)
        filled[path] = text.replace("PRIVATE_KEY-----", "PRIVATE KEY-----")
    return filled, values


# Written before the rules were.
FIRST = {
    "Django": {
        "site/settings.py": """import os
SECRET_KEY = "django-insecure-<<django>>"
AWS_ACCESS_KEY_ID = "<<aws_id>>"
AWS_SECRET_ACCESS_KEY = "<<aws_secret>>"
BROKER_URL = "amqp://app:<<password>>@rabbit:5672//"
DATABASES = {"default": {"USER": "app", "PASSWORD": "<<human>>", "HOST": "db"}}
EMAIL_HOST_PASSWORD = os.environ.get("EMAIL_PASSWORD", "<<symbols>>")
""",
    },
    "Node": {
        "src/config.ts": """export const stripe = new Stripe('<<stripe>>');
const jwtSecret: string = process.env.JWT_SECRET || '<<hex64>>';
mongoose.connect('mongodb+srv://admin:<<password>>@cluster0.example.net/shop');
mail.setApiKey("<<sendgrid>>");
""",
        "config/default.json": '{\n  "session": {"secret": "<<phrase>>"},\n  "maps": {"apiKey": "<<google>>"}\n}\n',
    },
    "Rails": {
        "config/database.yml": "production:\n  adapter: postgresql\n  username: shop\n  password: <<symbols>>\n",
        "config/secrets.yml": "production:\n  secret_key_base: <<hex64>>\n",
        "config/initializers/services.rb": """Slack.configure { |c| c.token = '<<slack>>' }
ActionMailer::Base.smtp_settings = { :user_name => 'shop', :password => '<<password>>' }
""",
        "config/master.key": "<<hex32>>\n",
    },
    "Spring": {
        "src/main/resources/application.properties": """spring.datasource.password=<<human>>
spring.datasource.url=jdbc:mysql://db/shop?user=shop&password=<<password>>&useSSL=true
app.jwt.signing-key=<<base64>>
""",
        "settings.xml": "<server>\n  <username>ci</username>\n  <password><<symbols>></password>\n</server>\n",
        "src/main/java/Client.java": 'class Client {\n  static final String API_TOKEN = "<<uuid>>";\n}\n',
    },
    "Go": {
        "main.go": """package main

const webhook = "https://hooks.slack.com/services/<<slack_hook>>"

func main() {
\tclientSecret := "<<hex32>>"
\tdb, _ := sql.Open("mysql", "app:<<password>>@tcp(db:3306)/shop")
\treq.Header.Set("Authorization", "Bearer <<jwt>>")
}
""",
        "config.toml": '[redis]\naddress = "cache:6379"\npassword = "<<password>>"\n',
    },
    "Compose": {
        "docker-compose.yml": """services:
  db:
    environment:
      POSTGRES_PASSWORD: <<human>>
  app:
    environment:
      - DATABASE_URL=postgres://app:<<password>>@db/app
      - SESSION_SECRET=<<hex32>>
  cache:
    command: redis-server --requirepass <<password>>
""",
        "Dockerfile": "FROM node:22\nENV NPM_TOKEN <<npm>>\n",
    },
    "Terraform": {
        "main.tf": """provider "aws" {
  access_key = "<<aws_id>>"
  secret_key = "<<aws_secret>>"
}
variable "db_password" {
  type    = string
  default = "<<symbols>>"
}
""",
        "prod.tfvars": 'cloudflare_api_token = "<<password>>"\ndatadog_app_key = "<<hex32>>"\n',
    },
    "Kubernetes": {
        "kubeconfig": """users:
- name: admin
  user:
    client-key-data: <<long_base64>>
- name: ci
  user:
    token: <<jwt>>
""",
        "secret.yaml": "apiVersion: v1\nkind: Secret\nmetadata:\n  name: shop\ndata:\n  mailer: <<base64>>\n",
        "deployment.yaml": """env:
  - name: DB_PASSWORD
    value: "<<password>>"
  - name: LOG_LEVEL
    value: info
""",
        "values.yaml": """tls:
  key: |
    -----BEGIN PRIVATE_KEY-----
    <<key_line>>
    -----END PRIVATE_KEY-----
""",
    },
    ".NET": {
        "appsettings.json": """{
  "ConnectionStrings": {
    "Shop": "Server=db;Database=shop;User Id=sa;Password=<<human>>;Encrypt=true",
    "Blobs": "DefaultEndpointsProtocol=https;AccountName=shop;AccountKey=<<azure>>;EndpointSuffix=example.net"
  },
  "AzureAd": {"ClientSecret": "<<symbols>>"}
}
""",
        "Web.config": '<appSettings>\n  <add key="SmtpPassword" value="<<password>>" />\n</appSettings>\n',
    },
    "Notebooks and scripts": {
        "train.ipynb": r"""{"cells": [{"cell_type": "code", "source": [
 "login(\"<<hugging_face>>\")\n",
 "client = Anthropic(api_key=\"<<anthropic>>\")\n",
 "os.environ[\"WANDB_API_KEY\"] = \"<<hex32>>\"\n"
]}]}
""",
        "deploy.sh": """#!/bin/sh
git clone https://<<github>>@git.example.com/shop/data.git
curl -u deploy:<<password>> https://files.example.com/model.bin
export PGPASSWORD='<<symbols>>'
""",
    },
}

# The rules were widened with its misses in view.
SECOND = {
    "Laravel": {
        "config/services.php": """<?php
return [
    'mailgun' => ['domain' => 'mg.example.com', 'secret' => env('MAILGUN_SECRET', 'key-<<hex32>>')],
    'pusher' => ['app_id' => '1042', 'key' => '<<hex32>>'],
];
""",
        "phpunit.xml": """<php>
  <env name="APP_KEY" value="base64:<<base64>>"/>
  <server name="DB_PASSWORD" value="<<human>>"/>
</php>
""",
        "auth.json": '{"github-oauth": {"github.com": "<<github>>"}}\n',
    },
    "WordPress": {
        "wp-config.php": """<?php
define( 'DB_PASSWORD', '<<symbols>>' );
define( 'AUTH_KEY',    '<<django>>' );
define( 'NONCE_SALT',  '<<django>>' );
$link = mysqli_connect('localhost', 'blog', '<<password>>', 'blog');
""",
        "backup.sh": "#!/bin/sh\nmysqldump -u blog -p<<password>> blog > blog.sql\n",
    },
    "Android": {
        "app/build.gradle": """signingConfigs {
    release {
        storePassword '<<human>>'
        keyAlias 'upload'
        keyPassword "<<password>>"
    }
}
""",
        "gradle.properties": "MAPBOX_DOWNLOADS_TOKEN=<<base64>>\n",
        "app/src/main/res/values/strings.xml": '<string name="facebook_client_token"><<hex32>></string>\n',
        "app/google-services.json": '{"client": [{"api_key": [{"current_key": "<<google>>"}]}]}\n',
    },
    "iOS": {
        "App/Config.swift": """enum Config {
    static let clientSecret: String = "<<hex64>>"
    static let sentry = "https://<<hex32>>@o1.ingest.example.io/42"
}
""",
        "App/Info.plist": "<dict>\n  <key>AnalyticsApiKey</key>\n  <string><<hex32>></string>\n</dict>\n",
        "fastlane/Fastfile": """ENV["MATCH_PASSWORD"] = "<<phrase>>"
upload_to_testflight(api_token: "<<uuid>>")
""",
    },
    "Rust": {
        "src/main.rs": """const WEBHOOK_SECRET: &str = "whsec_<<hex32>>";
fn main() {
    let pool = connect("postgres://svc:<<human>>@10.0.0.5/orders");
    let token = String::from("<<gitlab>>");
}
""",
        "Rocket.toml": '[release]\nsecret_key = "<<base64>>"\n',
        ".cargo/config.toml": '[registries.inner]\ntoken = "Bearer <<password>>"\n',
    },
    "Ansible": {
        "inventory.ini": "[web]\nweb1 ansible_user=deploy ansible_ssh_pass=<<human>> ansible_become_pass=<<symbols>>\n",
        "group_vars/all.yml": """grafana_admin_password: "<<phrase>>"
wireguard_private_key: <<base64>>
backup_passphrase: >-
  <<password>>
""",
    },
    "CI": {
        ".github/workflows/release.yml": """jobs:
  release:
    env:
      CODECOV_TOKEN: <<uuid>>
    steps:
      - run: docker login -u ci -p <<password>> registry.example.com
      - run: |
          curl -H "X-Api-Key: <<hex32>>" https://api.example.com/deploy
          twine upload --username ci --password <<symbols>> dist/*
""",
        "ci/docker.json": '{"auths": {"registry.example.com": {"auth": "<<base64>>"}}}\n',
    },
    "Phoenix": {
        "config/prod.exs": """config :shop, Shop.Repo, username: "shop", password: "<<password>>"
config :shop, ShopWeb.Endpoint,
  secret_key_base: "<<key_line>>",
  live_view: [signing_salt: "<<password>>"]
config :stripity_stripe, api_key: "<<stripe>>"
""",
        "priv/setup.sql": "CREATE ROLE reporting WITH LOGIN PASSWORD '<<human>>';\n",
    },
    "Firmware": {
        "src/config.h": """#define WIFI_SSID "workshop"
#define WIFI_PASSWORD "<<human>>"
const char* mqttPass = "<<password>>";
static const char API_KEY[] = "<<hex32>>";
""",
        "mosquitto.conf": "connection cloud\nremote_username bridge\nremote_password <<symbols>>\n",
        "wg0.conf": "[Interface]\nPrivateKey = <<base64>>\n",
    },
    "Data pipeline": {
        "airflow.cfg": """[core]
fernet_key = <<base64>>
sql_alchemy_conn = postgresql+psycopg2://airflow:<<password>>@db/airflow
""",
        "profiles.yml": "warehouse:\n  outputs:\n    prod: {type: snowflake, user: dbt, password: <<human>>}\n",
        "load.R": 'con <- dbConnect(Postgres(), user = "etl", password = "<<symbols>>")\napi_key <- "<<hex32>>"\n',
        "README.md": "Ask for access, or use the shared login: analyst / <<human>>\n",
    },
}
