"""The least that a bot can do with each library: reply to every message with its own text."""

import os
import sys


def telegram():
    from telegram.ext import ApplicationBuilder, MessageHandler, filters

    async def echo(update, _):
        await update.effective_message.reply_text(update.effective_message.text)

    builder = ApplicationBuilder().token(os.environ["TELEGRAM_BOT_TOKEN"]).concurrent_updates(True)
    application = builder.base_url(os.environ["DEJALINK_TELEGRAM_API_URL"] + "/bot").build()
    application.add_handler(MessageHandler(filters.TEXT, echo))
    application.run_polling()


def discord():
    import discord
    import yarl

    discord.http.Route.BASE = os.environ["DEJALINK_DISCORD_API_URL"]
    gateway = yarl.URL(os.environ["DEJALINK_DISCORD_GATEWAY_URL"])
    discord.gateway.DiscordWebSocket.DEFAULT_GATEWAY = gateway
    intents = discord.Intents(guilds=True, messages=True, message_content=True)
    client = discord.Client(intents=intents)

    @client.event
    async def on_message(message):
        if not message.author.bot:
            await message.reply(message.content)

    client.run(os.environ["DISCORD_BOT_TOKEN"], log_handler=None)


if __name__ == "__main__":
    {"telegram": telegram, "discord": discord}[sys.argv[1]]()
