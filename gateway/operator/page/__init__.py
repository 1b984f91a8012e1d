"""The operator's page.

- It decides nothing itself: every button calls the function behind the same route of the JSON API.
- A GET changes nothing.
- Text from an agent is never markup, a link or a change of direction.

`sign_in` admits a request, `views` chooses a template and its values, and `render` makes the reply from them
in the language that the browser asks for.
"""
