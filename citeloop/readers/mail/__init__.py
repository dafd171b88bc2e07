"""E-mail: MIME messages, mailboxes of them, and the messages that Outlook saves."""
