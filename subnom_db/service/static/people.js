// A new token is shown once, and only here: the service keeps just its hash.

document.getElementById("invite").addEventListener("done", ({ target, detail }) => {
  const invitation = document.getElementById("invitation");
  invitation.hidden = false;
  invitation.querySelector("strong").textContent = detail.reviewer;
  Object.assign(invitation.querySelector("input"), { value: detail.link }).select();
  target.reset();
});
