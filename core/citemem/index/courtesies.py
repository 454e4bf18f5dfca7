"""Greetings, thanks and the words of a polite request, which lists of stop words leave out.

Those lists were made from articles, and these words fill chats.
"""

_BY_LANGUAGE = {
    "ar": "مرحبا شكرا فضلك يمكنك",
    "cs": "ahoj děkuji díky prosím můžeš",
    "da": "hej tak godmorgen venligst",
    "de": "hallo guten danke dankeschön vielen bitte tschüss kannst könntest",
    "el": "γεια καλημέρα ευχαριστώ παρακαλώ μπορείς",
    "es": "hola buenos buenas gracias favor porfa adiós puedes podrías",
    "fi": "hei moi huomenta kiitos voitko voisitko",
    "fr": "bonjour bonsoir salut merci plaît stp svp peux pourrais",
    "he": "שלום תודה בבקשה",
    "hi": "नमस्ते धन्यवाद शुक्रिया कृपया",
    "it": "ciao buongiorno buonasera grazie favore puoi potresti",
    "ko": "안녕하세요 감사합니다 고마워 고마워요 주세요",
    "nl": "hallo hoi goedemorgen bedankt dankjewel alsjeblieft graag",
    "no": "hei takk snill",
    "pl": "cześć dobry dziękuję dzięki proszę możesz",
    "pt": "olá obrigado obrigada favor tchau podes poderia",
    "ru": "привет здравствуйте спасибо пожалуйста можешь можете",
    "sv": "hej snälla",
    "tr": "merhaba selam günaydın teşekkürler teşekkür ederim lütfen",
    "uk": "привіт дякую ласка можеш",
}
COURTESIES = {code: frozenset(words.split()) for code, words in _BY_LANGUAGE.items()}
ANY_COURTESY = frozenset[str]().union(*COURTESIES.values()) - {"favor"}
"""Those that show a text not to be English."""
