//! Making, joining and leaving a space, and removing members.

use anyhow::{Context, Result, ensure};
use hansard_home::Home;
use hansard_model::Uid;
use hansard_request::Refusal;

use crate::join_key::JoinKey;
use crate::peer::{Peer, plain_name};
use crate::remote::{Location, Remote};
use crate::roster::{FIRST_ROSTER, FetchedRoster, Roster};
use crate::seal::SecretKey;
use crate::sharing::Sharing;
use crate::space::Space;
use crate::view::{DeviceView, Joined};
use crate::visit::SpaceVisit;

impl Sharing<'_> {
    /// Makes a space at `url`, with this store's member as its owner.
    pub fn sync_init(&self, url: &str, name: Option<&str>) -> Result<Joined> {
        let location = Location::parse(url, &self.store.home)?;
        let _lock = self.lock()?;
        if let Location::Folder(path) = &location {
            std::fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))?;
        }
        let secret = SecretKey::generate();
        // The owner is known only once the member has been chosen.
        let key = JoinKey { space: Uid::of(&["space", secret.expose()]), owner: String::new(), secret, member: None };
        let mut space = self.new_space(location, &key, name)?;
        space.owner = space.member.signer();

        let mut visit = self.visit(space)?;
        let is_vacant = Roster::list(&visit.remote, 0)?.is_empty();
        if !is_vacant || !visit.publish_roster(&visit.space.roster, Vec::new())? {
            return Err(Refusal::invalid(format!(
                "{url} holds a space already; `hansard sync join` joins it, with its key"
            )));
        }
        visit.space.save(&self.store.home)?;
        visit.publish_card()?;
        visit.meet_peers()?;
        let key = visit.space.join_key(false)?.expose();
        Ok(Joined { url: visit.space.location.url(), member: visit.space.member_name, key: Some(key) })
    }

    /// Joining again updates the address, or lets in a device that was left out of a change of key.
    pub fn sync_join(&self, url: &str, key: &str, name: Option<&str>) -> Result<Joined> {
        let location = Location::parse(url, &self.store.home)?;
        let key = JoinKey::parse(key)?;
        let remote = Remote::open(&location, &self.store.home)?;
        let _lock = self.lock()?;
        let roster = newest_roster(&remote, &key, url)?;

        let mut visit = self.visit(Space { roster, ..self.new_space(location, &key, name)? })?;
        visit.state.refused.clear();
        let peers = visit.meet_peers()?.peers;
        if let Some(own) = peers.iter().find(|peer| peer.author.is_none()) {
            visit.space.member_name.clone_from(&own.card.member_name);
        }
        visit.resume_last_device(&peers);
        visit.publish_card()?;
        visit.space.save(&self.store.home)?;
        visit.state.failures = 0;
        visit.state.trouble = None;
        visit.meet_peers()?;
        visit.save_state()?;
        Ok(Joined { url: visit.space.location.url(), member: visit.space.member_name, key: None })
    }

    /// The key for a teammate, or with `as_member` for another machine of one's own.
    pub fn sync_key(&self, space: Option<&str>, as_member: bool) -> Result<String> {
        let _lock = self.lock()?;
        let mut visit = self.visit(self.space(space)?)?;
        ensure!(visit.follow_rosters()?, "the present key is not known, because {}", visit.why_chain_is_broken());
        Ok(visit.space.join_key(as_member)?.expose())
    }

    /// Deletes this store's keys to a space. What it pulled and what it pushed both stay.
    pub fn sync_leave(&self, space: Option<&str>) -> Result<String> {
        let _lock = self.lock()?;
        let space = self.space(space)?;
        self.store.writable()?.write(|tx| tx.drop_sharing(&space.id.to_string()))?;
        std::fs::remove_file(space.file(&self.store.home))?;
        Ok(space.location.url())
    }

    /// The devices that are in a space or were removed from it, as its storage has them now.
    pub fn devices(&self, space: Option<&str>) -> Result<Vec<DeviceView>> {
        let _lock = self.lock()?;
        let mut visit = self.visit(self.space(space)?)?;
        visit.follow_rosters()?;
        let peers = visit.meet_peers()?.peers;
        visit.device_views(&peers)
    }

    /// Removes a member with all their devices, or one device, and changes the key. Returns the devices that went.
    pub fn remove_from_space(&self, space: Option<&str>, who: &str) -> Result<Vec<DeviceView>> {
        let _lock = self.lock()?;
        let mut visit = self.visit(self.space(space)?)?;
        ensure!(visit.space.is_owned_here(), Refusal::invalid("only the member who made the space can remove anyone"));
        ensure!(visit.follow_rosters()?, "nobody was removed, because {}", visit.why_chain_is_broken());
        let mut peers = visit.meet_peers()?.peers;
        let own = visit.device_id()?;
        peers.retain(|peer| peer.is_active(&visit.space.roster));
        let (going, staying): (Vec<_>, Vec<_>) = peers.into_iter().partition(|peer| is_named(peer, who));
        if going.is_empty() {
            return Err(Refusal::not_found(format!(
                "`{who}` is no other member and no device; `hansard sync members` lists them"
            )));
        }
        if going.iter().any(|peer| peer.id == own) {
            return Err(Refusal::invalid("that is this device; remove it from another, or run `hansard sync leave`"));
        }
        visit.remove_devices(&going, staying)?;
        visit.device_views(&going)
    }

    fn visit(&self, space: Space) -> Result<SpaceVisit<'_>> {
        SpaceVisit::open(&self.store.home, &self.store.config, space, &|_| {})
    }

    /// What this store knows of a space as it enters it as a new device. If it is in that space already, it keeps its
    /// choices and its former identities.
    fn new_space(&self, location: Location, key: &JoinKey, name: Option<&str>) -> Result<Space> {
        let spaces = Space::all(&self.store.home)?;
        let known = spaces.iter().find(|space| space.id == key.space);
        // A member keeps one key and name in every space, so that teammates see one author.
        let earlier = known.or(spaces.first());
        let earlier_member = earlier.map(|space| space.member.clone());
        let earlier_name = earlier.map(|space| space.member_name.clone());
        let member = key.member.clone().or(earlier_member).unwrap_or_else(SecretKey::generate);
        if known.is_some_and(|known| known.member != member) {
            return Err(Refusal::invalid(
                "this store is in that space as another member; run `hansard sync leave` first",
            ));
        }
        let name = name.map(str::to_owned).or(earlier_name).or_else(|| user_name(&self.store.home));
        let mut former = Vec::new();
        if let Some(known) = known {
            former.clone_from(&known.former);
            former.push(known.device.clone());
        }
        Ok(Space {
            id: key.space,
            location,
            owner: key.owner.clone(),
            roster: Roster { number: FIRST_ROSTER, keys: vec![key.secret.clone()], ..Roster::default() },
            member,
            member_name: plain_name(&name.unwrap_or_default()),
            device: SecretKey::generate(),
            former,
            projects: known.map(|known| known.projects.clone()).unwrap_or_default(),
        })
    }
}

impl SpaceVisit<'_> {
    /// A store that joins again goes on as the device that it was, if that is still in the space.
    fn resume_last_device(&mut self, peers: &[Peer]) {
        let Some(last) = self.space.former.last().cloned() else { return };
        let signer = last.signer();
        if peers.iter().any(|peer| peer.card.signer == signer && peer.is_active(&self.space.roster)) {
            self.space.former.pop();
            self.space.device = last;
        } else if !peers.iter().any(|peer| peer.card.signer == signer) {
            // It was left out of a change of key, so nobody reads its bundles, and all of it has to go again.
            self.state.send_everything_again();
        }
    }

    fn device_views(&self, peers: &[Peer]) -> Result<Vec<DeviceView>> {
        let own = self.device_id()?;
        let mut views = Vec::new();
        for peer in peers {
            views.push(DeviceView {
                device: peer.id.clone(),
                device_name: peer.card.device_name.clone(),
                member: peer.author.clone().unwrap_or_else(|| self.space.member_name.clone()),
                joined: peer.card.joined,
                is_mine: peer.author.is_none(),
                is_this_device: peer.id == own,
                is_owner: peer.card.member == self.space.owner,
                removed: !peer.is_active(&self.space.roster),
            });
        }
        views.sort_by(|a, b| (&a.member, a.joined).cmp(&(&b.member, b.joined)));
        Ok(views)
    }
}

/// The newest roster that the key's owner signed. The key must open that one, and not merely an older one.
fn newest_roster(remote: &Remote, key: &JoinKey, url: &str) -> Result<Roster> {
    let newest_first = Roster::list(remote, 0)?;
    ensure!(
        !newest_first.is_empty(),
        Refusal::not_found(format!("there is no space at {url}; `hansard sync init` makes one"))
    );
    for listed in &newest_first {
        match Roster::fetch(remote, key.space, &key.owner, std::slice::from_ref(&key.secret), listed)? {
            FetchedRoster::Opened(roster) => return Ok(roster),
            FetchedRoster::NotAddressed => {
                return Err(Refusal::invalid("that key has been replaced; ask a member for the present one"));
            }
            FetchedRoster::Faulty(_) => {}
        }
    }
    Err(Refusal::invalid(format!("that is not the key of the space at {url}")))
}

/// Whether `who` is this device's id, or the name of the teammate whose it is.
fn is_named(peer: &Peer, who: &str) -> bool {
    peer.author.as_ref().is_some_and(|author| author.eq_ignore_ascii_case(who)) || peer.id == who
}

fn user_name(home: &Home) -> Option<String> {
    ["USER", "USERNAME", "LOGNAME"].iter().find_map(|name| home.variable(name))
}
